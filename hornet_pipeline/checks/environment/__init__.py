"""The environment is a build product: it is made from the tree, and made again when what it is made from changes."""
