# A bug needs a reproduction: an example, unless a failing test or command is given.
vars: {files: [], reads: [], test: [], run: []}
goal: |
  {{ goal }}
  Fix the cause, and change nothing else.
files: "{{ files }}"
reads: "{{ reads }}"
checks:
  - "{{ (example | default([]) if test or run else example) | each('example') }}"
  - "{{ test | each('test') }}"
  - "{{ run | each('run') }}"
