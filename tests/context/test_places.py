"""Finding the project's own lines in a stack trace or a tool's output from anywhere."""

import pytest

from hornet_pipeline.context.locations import files_in, places_in

PADDING = "\n" * 40
"""Every trace below is from a version that lacked these lines."""
FILES = {
    "src/shop/__init__.py": "",
    "src/shop/maths.py": f"{PADDING}def share(amount, people):\n    check(amount)\n    return amount // people\n",
    "src/shop/bills.py": f"{PADDING}def total(people):\n    return share(10, people)\n",
    "src/shop/utils.py": "def get(url):\n    return url\n",
    "src/shop/json/__init__.py": "def loads(text):\n    return text\n",
    "utils.py": "def request():\n    pass\n",
    "web/cart.js": f"{PADDING}function price(item) {{\n  return item.cost.net;\n}}\n",
    "web/order.ts": f"{PADDING}export function send(order: Order) {{\n  return order.id;\n}}\n",
    "index.js": "function main() {}\n",
    "store/store.go": f"package store{PADDING}func (s *Store) Get(i int) int {{\n\treturn s.all[i]\n}}\n",
    "server.go": "package main\n\nfunc serve() {}\n",
    "src/parser.rs": f"{PADDING}pub fn parse(text: &str) -> i32 {{\n    text.parse().unwrap()\n}}\n",
    "app/src/main/java/com/acme/Till.java": f"{PADDING}class Till {{\n  void pay() {{}}\n  void sum() {{}}\n}}\n",
    "lib/shop/basket.rb": f"{PADDING}class Basket\n  def mean\n    sum / size\n  end\nend\n",
    "App/Meter.cs": f"{PADDING}class Meter {{\n  int Read() {{ return 1; }}\n}}\n",
    "src/Cart.php": "<?php\nfunction total($a) {\n  return 1 / $a;\n}\ntotal(0);\n",
    "src/stack.cpp": f"{PADDING}int Stack::pop(int n) const {{\n  return *top;\n}}\nint main() {{}}\n",
    "a/same.c": "int a;\nint b;\n",
    "b/same.c": "int a;\nint b;\n",
}


@pytest.fixture(scope="module")
def tree(tree_of):
    return tree_of(FILES)


def python_trace(folder, separator="/"):
    return f"""Traceback (most recent call last):
  File "/usr/lib/python3.12/json/__init__.py", line 2, in loads
    return _default_decoder.decode(s)
  File "{folder}{separator}bills.py", line 2, in total
    return share(10, people)
  File "{folder}{separator}maths.py", line 2, in share
    return amount // people
           ~~~~~~~^^~~~~~~~
  File "/opt/env/lib/python3.12/site-packages/requests/utils.py", line 1, in get
    return request("get", url)
ZeroDivisionError: integer division or modulo by zero"""


@pytest.mark.parametrize(
    "trace",
    [
        python_trace("/srv/releases/2/src/shop"),
        python_trace("/opt/env/lib/python3.12/site-packages/shop"),
        python_trace(r"C:\Users\Jo Bloggs\env\Lib\site-packages\shop", "\\"),
        python_trace("/app"),
        "bills.py:2: in total\n    return share(10, people)\nmaths.py:2: in share\n    return amount // people",
    ],
    ids=["elsewhere", "installed", "windows", "moved", "pytest"],
)
def test_python_frames_are_found_by_their_quoted_lines(tree, trace):
    assert places_in(trace, tree) == (("src/shop/maths.py", 43), ("src/shop/bills.py", 42))


def test_a_traceback_that_yaml_has_folded_is_followed_by_its_functions(tree):
    folded = " ".join(python_trace("/srv/shop").split("\n")[3:8])
    assert places_in(folded, tree) == (("src/shop/maths.py", 41), ("src/shop/bills.py", 41))


TRACES = {
    "node": (
        "file:///C:/My%20Work/web/cart.js:2\n  return item.cost.net;\nTypeError: Cannot read properties of undefined\n"
        "    at Object.price [as of] (file:///C:/My%20Work/web/cart.js:2:20)\n"
        "    at async send (D:\\My Work\\dist\\order.js:7:3)\n"
        "    at next (/srv/node_modules/express/index.js:1:1)\n"
        "    at Module._compile (node:internal/modules/cjs/loader:1105:14)",
        [("web/cart.js", 41), ("web/order.ts", 41)],
    ),
    "browser": ("at price (http://localhost:5173/web/cart.js?t=17:2:20)", [("web/cart.js", 41)]),
    "go": (
        "panic: runtime error: index out of range [3]\n\ngoroutine 1 [running]:\n"
        "example.org/shop/store.(*Store).Get(0xc000012345, 0x3)\n\t/home/ci/shop/store/store.go:4 +0x1d\n"
        "net/http.(*conn).serve(0xc0000a0000, {0x7a, 0xc0})\n\t/usr/local/go/src/net/http/server.go:2 +0x5f4",
        [("store/store.go", 41)],
    ),
    "rust": (
        "thread 'main' panicked at src/parser.rs:2:18:\ncalled `Result::unwrap()` on an `Err` value\n"
        "   2: core::result::unwrap_failed\n             at /rustc/abc/library/core/src/result.rs:1654:5\n"
        "   3: shop::parser::parse::h0123456789abcdef\n             at ./src/parser.rs:2:18",
        [("src/parser.rs", 41)],
    ),
    "java": (
        "java.lang.IllegalStateException: no\n\tat com.acme.Till.pay(Till.java:2)\n"
        "\tat org.other.Till.pay(Till.java:43)\nCaused by: java.lang.ArithmeticException: / by zero\n"
        "\tat java.base/java.lang.Math.floorDiv(Math.java:1)\n\tat app//com.acme.Till.lambda$sum$0(Till.java:3)",
        [("app/src/main/java/com/acme/Till.java", 43), ("app/src/main/java/com/acme/Till.java", 42)],
    ),
    "ruby": (
        "/var/gems/shop-1.2/lib/shop/basket.rb:3:in 'Basket#mean': divided by 0 (ZeroDivisionError)\n"
        "\tfrom /srv/lib/shop/basket.rb:90:in `block (2 levels) in mean'",
        [("lib/shop/basket.rb", 42), ("lib/shop/basket.rb", 44)],
    ),
    "c#": (r"   at Acme.Meter.Read() in C:\src\App\Meter.cs:line 2", [("App/Meter.cs", 42)]),
    "php": (
        "PHP Fatal error:  Uncaught DivisionByZeroError: Division by zero in /var/www/src/Cart.php:3\n"
        "Stack trace:\n#0 /var/www/src/Cart.php(5): total()\n#1 /var/www/vendor/x/src/Cart.php(2): run()\n"
        "#2 {main}\n  thrown in /var/www/src/Cart.php on line 3",
        [("src/Cart.php", 3), ("src/Cart.php", 5)],
    ),
    "sanitizer": (
        "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x0\n"
        "    #0 0x55d0 in Stack::pop(int) const /ci/src/stack.cpp:2:10\n    #1 0x55e0 in main /ci/src/stack.cpp:4",
        [("src/stack.cpp", 41), ("src/stack.cpp", 44)],
    ),
    "gdb": (
        "#0  Stack::pop (this=0x0, n=1) at stack.cpp:2\n#1  0x00005555 in main () at stack.cpp:4",
        [("src/stack.cpp", 41), ("src/stack.cpp", 44)],
    ),
    "valgrind": ("==7==    at 0x1091: Stack::pop(int) const (stack.cpp:2)", [("src/stack.cpp", 41)]),
    "ruff": (
        "F401 unused\n --> utils.py:1:8\nsrc/shop/utils.py:2:1: E501 long",
        [("utils.py", 1), ("src/shop/utils.py", 2)],
    ),
    "tsc": ("web/order.ts(42,3): error TS2304: Cannot find name", [("web/order.ts", 42)]),
    "eslint": (
        "/srv/web/cart.js\n  41:1  error  unused\n  42:3  error  no",
        [("web/cart.js", 41), ("web/cart.js", 42)],
    ),
    "past the end": ("see index.js:900", [("index.js", 0)]),
    "ambiguous": ("same.c:1:1: error\nb/same.c:2:1: error", [("b/same.c", 2)]),
    "no place": ("Connect to example.org:8080 at 12:30, as items.get(3) does", []),
}


@pytest.mark.parametrize("kind", TRACES)
def test_the_crashing_frame_comes_first_and_other_projects_files_are_left_out(tree, kind):
    trace, expected = TRACES[kind]
    assert list(places_in(trace, tree)) == expected


def test_files_are_found_without_a_line(tree):
    text = "Would reformat: ./utils.py\nWould reformat: cart.js\nsame.c and nothing.py are fine"
    assert files_in(text, tree) == ("utils.py", "web/cart.js")


def test_odd_text_holds_no_place(tree):
    odd = [
        "a." * 20_000,
        "at x (" * 5000,
        "\n" * 20_000,
        'File "../../utils.py\0", line 99999999999999999999',
    ]
    assert [places_in(text, tree) for text in odd] == [()] * 4
