# Sets `real` to the program that the wrapper `$0` stands in front of.
real=
hornet_ifs=$IFS
IFS=:
for folder in $PATH; do
    [ -f "$folder/../find_real.sh" ] && continue
    if [ -z "$real" ] && [ -f "$folder/${0##*/}" ] && [ -x "$folder/${0##*/}" ]; then
        real="$folder/${0##*/}"
    fi
done
IFS=$hornet_ifs
if [ -z "$real" ]; then
    echo "sh: ${0##*/}: not found" >&2
    exit 127
fi
