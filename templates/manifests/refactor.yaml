# The suite guards behaviour, and examples pin more of it. `gone` is text that must leave the files.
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
