# Hornet raises the version and updates the lock. The model mends what then fails, one cause at a time.
vars: {goal: "", files: [], reads: [], run: []}
goal: |
  Upgrade {{ package }} to {{ version }}, and keep all that works today.
  {% if goal %}
  {{ goal }}
  {% endif %}
upgrade: [{package: "{{ package }}", to: "{{ version }}"}]
files: "{{ files }}"
reads: "{{ reads }}"
checks:
  - "{{ run | each('run') }}"
