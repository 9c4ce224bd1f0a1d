"""Where a fix adds code, the search borrows it from other functions."""

from support.searching import drawing

SEARCH = ["--strategy", "search"]
SHAPES = """
    def width(box):
        if box is None:
            return 0
        return box[0]


    def depth(box, unit):
        if unit:
            return 0
        return box[2]


    def height(box):
        return box[1]
"""
HEIGHTS = [{"example": "height(None) == 0"}, {"example": "height((4, 5)) == 5"}]


def test_a_statement_of_another_function_is_put_in_with_no_further_request(project, llama):
    project.write({"m.py": SHAPES.replace("return box[0]", "return box[1]")})
    project.manifest(goal="Mend height.", files=["m.py"], checks=HEIGHTS)
    llama.respond = drawing({})
    (concern,) = project.completed(flags=[*SEARCH, "--cell-turns", "1"]).json["concerns"]
    assert b" def height(box):\n+    if box is None:\n+        return 0\n" in project.patch()
    assert concern["kind"] == "long_shot" and "not the model's first choice" in concern["text"]


def test_a_line_is_swapped_for_a_like_one_of_another_function(project, llama):
    code = """
        def first(text, mark):
            parts = text.strip().split(mark)
            return parts[0]


        def last(text, mark):
            parts = text.split(mark)
            return parts[-1]
    """
    project.write({"m.py": code})
    project.manifest(goal="Mend last.", files=["m.py"], checks=[{"example": "last('a,b ', ',') == 'b'"}])
    llama.respond = drawing({})
    project.completed(flags=[*SEARCH, "--cell-turns", "1"])
    assert b"-    parts = text.split(mark)\n+    parts = text.strip().split(mark)\n" in project.patch()


def test_a_server_without_scans_has_borrowed_code_too(project, server):
    project.write({"m.py": SHAPES.replace("return box[0]", "return box[1]")})
    project.manifest(goal="Mend height.", files=["m.py"], checks=HEIGHTS)
    server.respond = lambda body: "pass"
    project.completed(flags=[*SEARCH, "--cell-turns", "1"])
    assert b"+    if box is None:\n" in project.patch()
