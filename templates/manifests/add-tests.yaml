# Only the test files may change. `module` is the code under test, which the model sees and cannot edit.
vars: {reads: []}
goal: |
  {{ goal }}
  Add tests of {{ module }}, and keep those that exist.
files: "{{ files }}"
reads: ["{{ module }}", "{{ reads }}"]
checks:
  - "{{ paths | each('test') }}"
  - "{{ paths | each('file', contains='assert') }}"
