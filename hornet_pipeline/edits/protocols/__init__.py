"""Reading a reply in each of the protocols: text, json and native."""
