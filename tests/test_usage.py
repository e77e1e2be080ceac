from harness import temper, temper_error


def test_version_and_help_go_to_stdout():
    assert temper("--version").stdout.startswith("temper 0.")
    assert "temper optimize" in temper("--help").stdout


def test_wrong_usage_exits_with_2():
    assert "no command" in temper_error(status=2)
    assert "unknown command 'frob\\x1b'" in temper_error("frob\x1b", status=2)


def test_help_for_one_command():
    assert temper("help", "record").stdout == temper("record", "--help").stdout
    assert "unknown command" in temper_error("help", "frob", status=2)


def test_a_command_to_run_needs_two_dashes():
    error = temper_error("record", "./app", "1", status=2)
    assert "not expected: ./app 1;" in error and "after '--'" in error
