from harness import temper, temper_error


def test_version_and_help_go_to_stdout():
    assert temper("--version").stdout.startswith("temper 0.")
    assert "temper optimize" in temper("--help").stdout


def test_wrong_usage_exits_with_2():
    assert "no command" in temper_error(status=2)
    assert "unknown command 'frob\\x1b'" in temper_error("frob\x1b", status=2)
