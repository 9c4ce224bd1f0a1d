# A suite such as `PYTHONPATH=lib pytest` drops the folder of the hooks that report its tests.
case ":$PYTHONPATH:" in
    *":$HORNET_INSIDE/site:"*) ;;
    *) export PYTHONPATH="$HORNET_INSIDE/site${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
