# Read by the shell before a command whose tests are followed. A runner that is not installed stays absent.
for hornet_runner in cargo go mvn node pytest; do
    if command -v "$hornet_runner" >/dev/null; then
        PATH="$HORNET_INSIDE/runners/$hornet_runner:$PATH"
    fi
done

# So that hornet_variables.py can tell which variables the command itself sets.
if [ -n "$HORNET_NOTE_VARIABLES" ]; then
    HORNET_GIVEN=$(env)
    export HORNET_GIVEN
fi

hornet_wrap() {
    hornet_runner=$1
    shift
    "$HORNET_PYTHON" -ES "$HORNET_INSIDE/runners/wrap_$hornet_runner.py" "$@"
}
