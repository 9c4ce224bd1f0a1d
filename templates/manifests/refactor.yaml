# The old code is compared with the new, starting from the calls of the suite and the examples.
# `gone` is text that must leave the files.
vars: {reads: [], example: [], run: [], gone: []}
goal: |
  {{ goal }}
  Do not change what the code does.
behaviour: same
files: "{{ files }}"
reads: "{{ reads }}"
checks:
  - "{{ paths | each('file', lacks=gone) }}"
  - "{{ example | each('example') }}"
  - "{{ run | each('run') }}"
