# docs/integrations.md has the recipes. Inputs reach a shell only as variables.
name: Hornet
description: Mend a red suite on a branch, or check that committed goals still hold.

inputs:
  command:
    description: "`fix`, `check`, or `install` to only put `hornet` on PATH."
    default: install
  branch:
    description: For `fix`, the local branch that gets the commits.
    default: hornet/fix
  hooks:
    description: For `fix`, `run` or `skip`. A repository that has git hooks needs one of them.
    default: ""
  manifests:
    description: For `check`, manifests or folders of them, one on each line.
    default: goals
  junit:
    description: For `check`, the JUnit XML file to write.
    default: hornet-junit.xml
  flags:
    description: More flags for `fix` or `check`, such as `--mount PATH`. Quote as in a shell; nothing is expanded.
    default: ""
  working-directory:
    description: The project's folder in the repository.
    default: .
  python:
    description: The Python, 3.11 or later, that Hornet itself runs on. Without it, the action fetches one.
    default: ""

outputs:
  committed:
    description: "`true` if `fix` made the branch. A green suite makes none."
    value: ${{ steps.fix.outputs.committed }}
  report:
    description: The file that holds the Markdown report of `fix`.
    value: ${{ steps.fix.outputs.report }}

runs:
  using: composite
  steps:
    - name: Check the inputs
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        FLAGS: ${{ inputs.flags }}
      run: |
        case "$COMMAND" in
          fix | check | install) ;;
          *) echo "command must be fix, check or install." >&2; exit 2 ;;
        esac
        # xargs splits the flags as a shell would, and expands nothing.
        xargs -r printf '%s\0' <<<"${FLAGS//$'\r'/}" >"$RUNNER_TEMP/hornet-flags"

    - name: Install a Python for Hornet alone
      id: python
      if: inputs.python == ''
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install Hornet and its sandbox
      shell: bash
      env:
        GIVEN_PYTHON: ${{ inputs.python }}
        FETCHED_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        hornet="$GITHUB_ACTION_PATH/../../.."
        python="${GIVEN_PYTHON:-$FETCHED_PYTHON}"
        PYTHON="$python" sh "$hornet/.ci/system-packages" bwrap:bubblewrap ensurepip:python3-venv
        # Ubuntu 24.04 withholds the user namespaces that the sandbox is made of.
        if ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi
        "$python" -I -m venv "$RUNNER_TEMP/hornet"
        "$RUNNER_TEMP/hornet/bin/python" -I -m pip install --quiet "$hornet"
        # Only this program goes on PATH, so that `python` stays the project's.
        mkdir -p "$RUNNER_TEMP/hornet-bin"
        ln -sf "$RUNNER_TEMP/hornet/bin/hornet" "$RUNNER_TEMP/hornet-bin/hornet"
        echo "$RUNNER_TEMP/hornet-bin" >>"$GITHUB_PATH"

    - name: Fix
      id: fix
      if: inputs.command == 'fix'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BRANCH: ${{ inputs.branch }}
        HOOKS: ${{ inputs.hooks }}
      run: |
        mapfile -d '' flags <"$RUNNER_TEMP/hornet-flags"
        status=0
        hornet fix --strict "${flags[@]}" || status=$?
        if [ ! -d .hornet/runs ]; then
          exit "$status"
        fi
        report="$RUNNER_TEMP/hornet-report.md"
        hornet report --markdown >"$report"
        cat "$report" >>"$GITHUB_STEP_SUMMARY"
        echo "report=$report" >>"$GITHUB_OUTPUT"
        if [ "$status" != 0 ]; then
          exit "$status"
        fi
        if ! git config user.email >/dev/null; then
          name="github-actions[bot]" email="41898282+github-actions[bot]@users.noreply.github.com"
          export GIT_AUTHOR_NAME="${GIT_AUTHOR_NAME:-$name}" GIT_AUTHOR_EMAIL="${GIT_AUTHOR_EMAIL:-$email}"
          export GIT_COMMITTER_NAME="${GIT_COMMITTER_NAME:-$name}" GIT_COMMITTER_EMAIL="${GIT_COMMITTER_EMAIL:-$email}"
        fi
        case "$HOOKS" in
          run) choice=(--run-hooks) ;;
          skip) choice=(--no-verify) ;;
          *) choice=() ;;
        esac
        hornet commit --all --strict --branch="$BRANCH" "${choice[@]}"
        if git show-ref --quiet --verify "refs/heads/$BRANCH"; then
          echo "committed=true" >>"$GITHUB_OUTPUT"
        fi

    - name: Check
      if: inputs.command == 'check'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MANIFESTS: ${{ inputs.manifests }}
        JUNIT: ${{ inputs.junit }}
      run: |
        mapfile -t manifests < <(tr -d '\r' <<<"$MANIFESTS" | grep -v '^[[:space:]]*$')
        mapfile -d '' flags <"$RUNNER_TEMP/hornet-flags"
        hornet check --junit="$JUNIT" "${flags[@]}" -- "${manifests[@]}"
