import pytest

from dateline import InputError
from dateline.settings.places import Neighbourhood
from dateline.sources.neighbourhoods import read_neighbourhoods


def read(tmp_path, text):
    path = tmp_path / "places.csv"
    path.write_text(text, encoding="utf-8")
    return read_neighbourhoods(path)


@pytest.mark.parametrize(
    "text",
    [
        "name,latitude,longitude,aliases\nHyde Park,53.81,-1.57,Royal Park; LS6\nBurley,53.8,-1.58,\n",
        "\ufeffAreas\r\n\r\nLng;Lat;Place;AKA\r\n-1,57;53,81;Hyde Park;Royal Park, LS6\r\n-1,58;53,8;Burley;\r\n",
        "Name\tLat\tLong\tAlias\nHyde Park \t53.81° N\t1.57° W\tRoyal Park|LS6\n\nBurley\t53.8\t−1.58\t\n",
    ],
)
def test_reads_files_as_people_save_them(tmp_path, text):
    expected = [Neighbourhood("Hyde Park", 53.81, -1.57, ["Royal Park", "LS6"]), Neighbourhood("Burley", 53.8, -1.58)]
    assert read(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,lat,lon\nA,53,-1\nB,153,-1\n", "line 3: '153' is not a latitude"),
        ("name,lat,lon\nA,53,-1W\n", "line 2: '-1W' is not a longitude"),
        ("name,lat,lon\nA,nan,-1\nB,1,1\n", "line 2: .* is not a latitude"),
        ("name,lat,lon\nA,53,-1\n,53,-1\n", "line 3: the neighbourhood has no name"),
        ("name,lat\nA,53\n", "no longitude column; call it 'longitude'"),
        ("name,lat,lon\nA,,-1\nB,1,1\n", "line 2: a blank cell is not a latitude"),
        ("name,lat,lon\n", "holds no neighbourhoods"),
    ],
)
def test_names_the_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
