#!/usr/bin/env bash
# The programs that fix the API's names build unchanged and pass on every set of devices.
if [[ -z ${HETRA_TEST_CONTRACT:-} ]]; then
  echo "skipped: HETRA_TEST_CONTRACT does not name the folder of the contract programs"
  exit 77
fi
# shellcheck source=tests/package/client.sh
source "$(dirname "$0")/client.sh"

programs=(saxpy kernels grid tasks language)
build_client "$HETRA_TEST_CONTRACT" "${programs[@]}"
run_everywhere "${programs[@]}"
