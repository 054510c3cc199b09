"""The options of a build with sanitizers, and AddressSanitizer's reports."""

import atexit
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

# Reports go to files. So they are seen even if they come from a rank, or from a run in the
# background, whose exit code is lost.
REPORTS = Path(tempfile.mkdtemp(prefix="asan", dir="/tmp"))
atexit.register(shutil.rmtree, REPORTS, ignore_errors=True)

EXIT_CODE = 99  # the program never uses it
ASAN_OPTIONS = {
    "exitcode": EXIT_CODE,
    "log_path": REPORTS / "report",
    "detect_leaks": 1,
    "symbolize": 0,  # reading the symbols would triple the time of a short run
    "verify_asan_link_order": 0,  # faulty_disk.c is loaded before the sanitizer's library
    "allocator_may_return_null": 1,
}
ENVIRONMENT = {
    "ASAN_OPTIONS": ":".join(f"{name}={value}" for name, value in ASAN_OPTIONS.items()),
    "UBSAN_OPTIONS": f"exitcode={EXIT_CODE}:print_stacktrace=1",
}


def with_source_lines(report):
    frame = re.compile(r"\((/.*)\+(0x[0-9a-f]+)\)")
    frames, names = set(frame.findall(report)), {}
    for module in {module for module, _ in frames}:
        offsets = [offset for owner, offset in frames if owner == module]
        command = ["addr2line", "--pretty-print", "--functions", "--exe", module, *offsets]
        lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
        names |= {(module, offset): line for offset, line in zip(offsets, lines, strict=False)}
    return frame.sub(lambda found: f"{names.get(found.groups(), '')} {found[0]}", report)


def take_reports():
    """Those since the last call. A file may also hold a mere warning, which does not count."""
    reports = []
    for path in REPORTS.iterdir():
        text = path.read_text(errors="replace")
        path.unlink()
        if re.search(r"ERROR: \w+Sanitizer", text):
            reports.append(with_source_lines(text))
    return reports
