"""Where a fix adds code, the search borrows it from other functions, or has the model write an `if`."""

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


def test_the_model_is_started_on_an_if_and_only_its_first_branch_is_kept(project, llama):
    project.write({"m.py": "def height(box):\n    return box[1]\n"})
    project.manifest(goal="Mend it.", files=["m.py"], checks=HEIGHTS)
    llama.respond = drawing({"if": [" not box:\n        return 0\n    else:\n        return 7\n"]})
    assert project.completed(flags=SEARCH).json["concerns"] == []
    assert project.hornet("apply").code == 0
    assert project.read("m.py") == "def height(box):\n    if not box:\n        return 0\n    return box[1]\n"


def test_a_plain_server_is_asked_for_an_if(project, server):
    project.write({"m.py": "def height(box):\n    return box[1]\n"})
    project.manifest(goal="Mend it.", files=["m.py"], checks=HEIGHTS)
    guard = "```python\nif not box:\n    return 0\n```"
    server.respond = lambda body: guard if "`if` statement" in body["messages"][-1]["content"] else "pass"
    project.completed(flags=SEARCH)
    assert b"+    if not box:\n+        return 0\n     return box[1]\n" in project.patch()
