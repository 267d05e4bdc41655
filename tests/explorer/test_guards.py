import pytest


@pytest.mark.parametrize(
    "start", ["", "/secre", "/secrets", "/SECRET", "/s%C3%A9cret", "/x/secret"]
)
@pytest.mark.parametrize("path", ["/", "/overview", "/panel/word/sample?q=ship", "/static/x.css"])
def test_nothing_is_served_without_the_secret(visitor, start, path):
    response = visitor.client.get(start + path)
    assert response.status_code == 403
    assert "secret" not in response.text + str(response.headers)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000"}, 200),
        ({"Host": "localhost:9000", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example:8000"}, 403),
        ({"Origin": "http://localhost:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
    ],
)
def test_only_the_users_own_requests_are_answered(visitor, headers, status):
    assert visitor.get("overview", headers=headers).status_code == status


def test_no_response_passes_the_secret_on(visitor):
    response = visitor.get("word?q=ship")
    assert response.headers["Referrer-Policy"] == "no-referrer"
    assert response.headers["Cache-Control"] == "no-store"
    assert "Set-Cookie" not in response.headers
    assert "secret" not in response.text
