"""From a goal's words to its `Intent`. `propose` is the way in."""
