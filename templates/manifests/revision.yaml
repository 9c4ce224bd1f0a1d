# A follow-up of any kind. Its ancestors' checks come with it, and so do examples in the goal's text.
vars: {files: [], reads: [], example: [], test: [], run: []}
goal: "{{ goal }}"
files: "{{ files }}"
reads: "{{ reads }}"
checks:
  - "{{ example | each('example') }}"
  - "{{ test | each('test') }}"
  - "{{ run | each('run') }}"
