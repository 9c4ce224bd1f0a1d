"""Replies of a scripted agent, and a small project for it to work on."""

from support.scripted import Say

SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": "RATE = 10\n\n\ndef total(net):\n    return net + RATE\n",
    "shop/cart.py": "from shop.prices import total\n\n\ndef cost(items):\n    return total(sum(items))\n",
    "README.md": "# Shop\n\nCall total(net).\n",
}
CHECK = {"run": "python -c 'from shop.cart import cost; assert cost([150, 50]) == 220, cost([150, 50])'"}


def call(tool, **arguments):
    return Say(tool_calls=((tool, arguments),))


def together(*replies):
    return Say(tool_calls=tuple(each for reply in replies for each in reply.tool_calls))


def change(old, new, path="shop/prices.py", **more):
    return call("edit", path=path, old_string=old, new_string=new, **more)


FIX = change("net + RATE", "net + net * RATE // 100")
FINISH = call("finish", summary="Done.")


def shop(project, **keys):
    usual = {
        "goal": "RATE is a percentage, and is added as an amount. Mend that.",
        "files": ["shop"],
        "checks": [CHECK],
        "suite": "none",
        "strategy": "agent",
        "model": {"protocol": "native", "reviewer": "none"},
    }
    return project.write(SHOP).manifest(**usual | keys)


def last_said(server, request=-1):
    """What Hornet added to the conversation for that request."""
    said = []
    for message in server.requests[request]["messages"]:
        said = [] if message["role"] == "assistant" else [*said, message["content"]]
    return "\n".join(said)


def extends(body, earlier):
    return body["messages"][: len(earlier["messages"])] == earlier["messages"]
