"""`dagpod migrate check`."""

from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from dagpod.cli import source
from dagpod.cli.options import Failure, command, output
from dagpod.cli.show import counted, printable, show
from dagpod.compiler.checkup.check import Checkup
from dagpod.compiler.checkup.findings import STATUSES, Verdict

_MEANINGS = {
    "ready": "will run unchanged",
    "review": "will load, but with something to look at",
    "setup": "cannot run until something is installed or set",
    "change": "must be changed",
}
_NEEDS = {
    "package": "Packages for your image",
    "variable": "Variables needed at import",
    "connection": "Connections needed at import",
}


@command(source.PATH, source.inputs, output("table", "json"))
def check(args: Namespace) -> int:
    """Say which DAG files will run unchanged, and how to fix the others. It imports them, as Airflow does.

    The exit status is 1 if any needs setup or a change.
    """
    checkup = Checkup()
    verdicts = checkup.verdicts(source.compile_quietly(args, imports=checkup.imports))
    if not verdicts:
        raise Failure(f"{args.path}: no DAG was found")
    counts = Counter(verdict.status for verdict in verdicts)
    findings = [finding for verdict in verdicts for finding in verdict.findings]
    needs = {kind: sorted({str(each.subject) for each in findings if each.kind == kind}) for kind in _NEEDS}
    if args.output == "json":
        files = [{"file": verdict.file, "status": verdict.status} | asdict(verdict) for verdict in verdicts]
        summary = {status: counts[status] for status in STATUSES}
        show({"summary": summary, "needs": {f"{kind}s": needs[kind] for kind in needs}, "files": files}, "json")
    else:
        print("STATUS  FILE")
        for verdict in verdicts:
            _show_file(verdict)
        print()
        for status in filter(counts.get, STATUSES):
            print(f"{status:8}{counted(counts[status], 'file')} {_MEANINGS[status]}")
        for kind in filter(needs.get, needs):
            print(printable(f"{_NEEDS[kind]}: {' '.join(needs[kind])}"))
    return int(bool(counts["setup"] or counts["change"]))


def _show_file(verdict: Verdict) -> None:
    print(printable(f"{verdict.status:8}{verdict.file}"))
    for finding in verdict.findings:
        if finding.status == "ready" and finding.kind == "package":
            continue  # The summary names it.
        place = f"{finding.file}:{finding.line}" if finding.line else finding.file
        print(printable(f"{'':10}{place}: {'note' if finding.status == 'ready' else finding.kind}: {finding.problem}"))
        if finding.fix and finding.status != "ready":
            print(printable(f"{'':12}fix: {finding.fix}"))
