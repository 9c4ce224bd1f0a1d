name: slugs
goal: In slug.py, make slugify also replace spaces with hyphens, after lowering the case. In cli.py, import slugify from slug and print the slug of the argument.
source: .
files: [slug.py, cli.py]
checks:
  - example: slug.slugify("Hello big World") == "hello-big-world"
  - run: python cli.py "A b"
    contains: a-b
