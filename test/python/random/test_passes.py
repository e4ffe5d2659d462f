from run_passes import drive, find_fault, list_passes


def test_every_pass_takes_or_refuses_random_graphs():
    passes = list_passes()
    assert "qnn-expand" in passes
    reports = list(drive(0, passes))
    assert not reports, "\n".join(reports)


def test_a_failure_without_a_diagnostic_is_a_fault():
    assert "exit status 1" in find_fault("module {}", ["no-such-pass"])
