# New behaviour is shown by examples, unless a command is given. `tests` is a test file to write with it.
vars: {reads: [], run: [], tests: []}
goal: |
  {{ goal }}
  Keep all that works today.
  {% if tests %}
  Test the new behaviour in {{ tests }}.
  {% endif %}
files: ["{{ files }}", "{{ tests }}"]
reads: "{{ reads }}"
checks:
  - "{{ (example | default([]) if run else example) | each('example') }}"
  - "{{ run | each('run') }}"
  - "{{ tests | each('test') }}"
