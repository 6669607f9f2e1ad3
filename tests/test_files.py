import ntpath

from ablate.files import relative_path


def test_a_path_on_another_drive_stays_absolute(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr("os.path", ntpath)
        found = [relative_path(rf"{drive}:\noise\cafe", r"C:\results") for drive in "CD"]
    assert found == [r"..\noise\cafe", r"D:\noise\cafe"]
