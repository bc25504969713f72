from tests.clauses.cases import breaks, keeps, silent


def send_by(t, verb):
    t.open().request("tools/list")
    t.events[-2]["method"] = verb


@breaks("message_rides_post", http=True, says="PUT")
def request_sent_by_put(t):
    send_by(t, "PUT")


@keeps("message_rides_post", http=True)
def verb_in_lower_case(t):
    send_by(t, "post")


@silent("message_rides_post")
def stdio_has_no_verbs(t):
    t.open()
