"""`--baseline` and `--write-baseline`."""

import os

from mcp_trace.errors import UsageError
from mcp_trace.report.baseline import Baseline
from mcp_trace.report.gate import Gate
from mcp_trace.report.judgement import Judgement
from mcp_trace.run.options import Options
from mcp_trace.run.outputs import write_atomically
from mcp_trace.secrets import Masker


def baseline_for(options: Options, gate: Gate, judgement: Judgement, masker: Masker) -> Baseline:
    """Reads the baseline, and writes it anew if the options ask for that."""
    target = options.write_baseline
    if not (target or options.baseline):
        return Baseline()
    from mcp_trace.report.baseline_file import baseline_text, read_baseline

    sources = [target] if target and os.path.isfile(target) and os.path.getsize(target) else []
    if options.baseline and options.baseline != target:
        sources.append(options.baseline)
    # An entry that holds a secret matches its finding only if the two are masked alike.
    judgement.findings = masker.mask(judgement.findings)
    baseline = Baseline(masker.mask([e for path in sources for e in read_baseline(path).entries]))
    if not target:
        return baseline
    report = gate.apply(judgement)
    unproven = [gap for gap in report.gaps if gap.blocks and not options.allow_partial]
    if report.verdict == "incomplete" or unproven:  # Rewriting would drop what it failed to see.
        why = f"{target}: the baseline was left as it is, since the run is incomplete"
        raise UsageError(f"{why}: {unproven[0].cause}; see --allow-partial" if unproven else why)
    baseline = baseline.rewritten(report.findings, lambda entry: gate.in_scope(entry, judgement))
    try:
        write_atomically(target, baseline_text(baseline))
    except OSError as error:
        raise UsageError(f"{target}: the baseline could not be written: {error.strerror}") from None
    return baseline
