"""Shell scripts: what parses, what does not, and the functions that one can lose."""

import pytest

from hornet_pipeline.edits.actions import Replace, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.languages.table import language_of
from support.edit_contexts import context_of

SHELL = language_of("a.sh")
SCRIPT = '#!/bin/sh\nif [ -n "$1" ]; then\n  echo "$1"\nfi\n'

VALID = [
    "",
    "for i do echo $i; done; for i\nin do done\ndo :; done; select x in a; { :; }",
    "for ((i = 0; i < (1 << 2); i++)); do (( n += i << 1 )); done; echo $((1 << 2)) $[(1 + 2) * 3]",
    "((echo a; echo b) | cat); x=$((cd /; pwd) 2>&1)",
    "if a; then b; elif c; then d; else e; fi >out 2>&1 && ! time -p f |& g &",
    "{ while read a; do echo $a; done }; echo if fi done } { a#b $# ${#a} # it's a comment",
    "case $1 in (a | b) ;; c) x ;& @(d|e)) y ;;& *) z\nesac; case x in esac",
    "x=$(case $1 in a) echo ')';; esac # don't\n); y=$(); z=`echo \\`date\\``",
    "cat <<A <<-'B' | sort\nit's (\nA\n\tfi \"\n\tB\necho <<< 'a' $(cat <<\\C\n)'\nC\n)",
    "a=(1 # it's\n [2]=b $(c)); a+=(d); a[i<<1]=2; diff <(a) >(b) {fd}>&- &>>log",
    "[[ $a =~ ^(a|b)[[:space:]]#$ && (\n $b < c ) ]] || [ a = ~ ]",
    """echo "${a:-don't}" "${a//'"'/b}" "$(echo ")")" $'it\\'s' "$'" \\( a\\\nb $$""",
    "f() (cd /); function g { :; }; function h() \n{ :; } >&2; i-j.k () if a; then b; fi",
    "coproc cat; coproc worker { cat; }; >empty; a=1 \\\n  b",
    "#!/bin/zsh\nfor a (b c) print $a",
]


@pytest.mark.parametrize("text", VALID)
def test_valid_scripts_parse(text):
    assert SHELL.syntax_error(text) is None
    assert SHELL.syntax_error(text + "\n") is None


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("if a; then\n  b\n", 2, "unexpected end of file, where `fi` is missing"),
        ("a\nfi\n", 2, "unexpected `fi`"),
        ("if a\n  b\nfi\n", 3, "unexpected `fi`, where `then` is missing"),
        ("if a; then\n  # nothing\nfi\n", 3, "unexpected `fi`"),
        ("for a in b do\n  c\ndone\n", 2, "unexpected `c`, where `do` is missing"),
        ("case a in\n  b) c\n  d) e\nesac\n", 3, "unexpected `)`, where `esac` is missing"),
        ("f() { a }\n", 1, "unexpected end of file, where `}` is missing"),
        ('a\necho "b\nc\n', 2, 'this " is never closed'),
        ("echo ${a\n", 1, "this ${ is never closed"),
        ("a=$(b\n", 1, "unexpected end of file, where `)` is missing"),
        ("a=(b\nc; d)\n", 2, "unexpected `;`, where `)` is missing"),
        ("echo a (b)\n", 1, "unexpected `(`"),
        ("a=" + "$((b " * 60 + "\n", 1, "unexpected end of file, where `)` is missing"),
        ("a &&\n", 1, "unexpected end of file"),
        ("a >\nb\n", 1, "unexpected end of line"),
        ("if a; then\n  cat <<END\n  END\nfi\n", 4, "unexpected end of file, where `fi` is missing"),
    ],
)
def test_an_error_says_where_and_what(text, line, message):
    assert SHELL.syntax_error(text) == (line, message)


@pytest.mark.parametrize("path", ["run.sh", "run.bash", "bin/run"])
def test_an_edit_may_not_break_a_script(path):
    refusal = apply_edits([Replace(path, "; then\n", "\n")], context_of({path: SCRIPT}))
    assert refusal.kind == "syntax"


@pytest.mark.parametrize(
    ("path", "text"),
    [("run.sh", SCRIPT + "done\n"), ("run", SCRIPT.replace("sh", "fish")), ("NOTES", SCRIPT[10:])],
)
def test_what_was_broken_before_or_is_no_script_is_not_blamed(path, text):
    assert path in apply_edits([Replace(path, "; then\n", "\n")], context_of({path: text}))


def test_functions_are_definitions_unless_they_are_local():
    text = "f() (\n  g() { a; }\n)\nif b; then\n  function h\n  {\n    cat <<E\n}\nE\n  }\nfi\n"
    assert [(each.name, each.first, each.last) for each in SHELL.definitions(text)] == [
        ("f", 1, 3),
        ("h", 5, 10),
    ]


@pytest.mark.parametrize("path", ["run.sh", "bin/run"])
def test_a_function_can_be_lost(path):
    context = context_of({path: "#!/bin/bash\nf() (\n  echo 1\n)\ng() {\n  echo 2\n}\n"})
    assert apply_edits([Write(path, "#!/bin/bash\ng() {\n  echo 3\n}\n")], context).kind == "lost"
