"""The skills extension."""

import base64
import hashlib

from mcp_trace.protocol.extensions import SKILLS
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT, present

ROOT = "skill://garden/prune"
URI = f"{ROOT}/SKILL.md"
NOTES = f"{ROOT}/notes/tools.md"
FIELDS = {"name": "prune", "description": "Cut at 45°"}
TEXT = "---\nname: prune\ndescription: >\n  Cut at\n  45°\n---\nCut.\n"
CACHED = {"ttlMs": 60000, "cacheScope": "public"}
DIRECTORY = "resources/directory/read"


def file(uri=URI, text=TEXT, **members):
    data = text.encode()
    digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
    return {"uri": uri, "digest": digest, "size": len(data)} | members


def skill(uri=URI, fields=None, **members):
    entry = {"uri": uri, "frontmatter": FIELDS | (fields or {}), "resources": [file(uri)]}
    return present(entry | members)


def opened(t, reads=True):
    return t.open({"resources": {}, "extensions": {SKILLS: {"directoryRead": reads}}}, {})


def listed(t, *skills, **members):
    return opened(t).call("skills/list", None, {"skills": list(skills)} | CACHED | members)


def with_notes(t):
    return listed(t, skill(resources=[file(), file(NOTES)]))


def get(t, entry, uri=URI):
    return t.call("skills/get", {"uri": uri}, {"skill": entry} | CACHED)


def read(t, text=TEXT, **members):
    content = present({"uri": URI, "mimeType": "text/markdown", "text": text} | members)
    return t.call("resources/read", {"uri": URI}, {"contents": [content]})


def children(t, *uris, directory=ROOT, **members):
    found = [{"uri": uri, "name": "child"} | members for uri in uris]
    return t.call(DIRECTORY, {"uri": directory}, {"resources": found})


@keeps("skills_come_with_resources")
@keeps("skills_settings_have_their_shape")
@keeps("skill_methods_are_served")
@keeps("skill_request_has_its_members")
@keeps("skill_method_result_is_complete")
@keeps("skill_result_has_its_members")
@keeps("skill_is_the_one_asked_for")
@keeps("skill_fields_follow_the_format")
@keeps("skill_uri_ends_in_its_name")
@keeps("skill_prefix_is_fit_for_a_uri")
@keeps("skill_lists_each_file_once")
@keeps("skill_files_are_in_its_directory")
@keeps("skill_is_within_the_limits")
@keeps("skill_names_differ")
@keeps("skill_file_fits_its_entry")
@keeps("described_skill_is_served")
@keeps("skill_file_begins_with_frontmatter")
@keeps("entry_repeats_the_frontmatter")
@keeps("skill_resource_is_described_as_one")
@silent("unknown_skill_gets_invalid_params")
def a_sound_skill(t):
    get(read(listed(t, skill())), skill())


@silent("skills_come_with_resources")
@silent("skills_settings_have_their_shape")
@silent("skill_methods_are_served")
@silent("skill_method_result_is_complete")
@silent("skill_result_has_its_members")
def only_the_client_declares_skills(t):
    t.open({}, {"extensions": {SKILLS: {}}}).request("skills/list").error(-32601)


@silent("skill_fields_follow_the_format")
@silent("skill_uri_ends_in_its_name")
@silent("skill_prefix_is_fit_for_a_uri")
@silent("skill_names_differ")
@silent("skill_is_the_one_asked_for")
@silent("skill_file_begins_with_frontmatter")
@silent("entry_repeats_the_frontmatter")
@silent("skill_resource_is_described_as_one")
@silent("described_skill_is_served")
def a_resource_that_no_entry_describes(t):
    read(listed(t), "No frontmatter.", mimeType="text/plain")


@silent("skill_request_has_its_members")
def a_plain_read(t):
    read(opened(t))


@silent("skill_lists_each_file_once")
@silent("skill_files_are_in_its_directory")
@silent("skill_is_within_the_limits")
@silent("skill_file_fits_its_entry")
@silent("entry_repeats_the_frontmatter")
def a_generated_skill(t):
    read(listed(t, skill(resources="dynamic", fields={"description": "Today's"})))


@breaks("skills_come_with_resources")
def no_resources_capability(t):
    t.open({"extensions": {SKILLS: {}}}, {})


@breaks("skills_settings_have_their_shape")
def a_setting_in_words(t):
    opened(t, "yes")


@breaks("skill_methods_are_served", says="skills/get")
def getting_is_unknown(t):
    opened(t).request("skills/get", {"uri": URI}).error(-32601, "Method not found")


@breaks("directory_read_was_declared")
@silent("skill_methods_are_served", also=["directory_read_was_declared"])
@silent("what_is_no_directory_gets_invalid_params", also=["directory_read_was_declared"])
def an_undeclared_directory_read(t):
    opened(t, False).request(DIRECTORY, {"uri": ROOT}).error(-32601, "Method not found")


@silent("directory_read_was_declared")
@silent("directory_lists_its_direct_children")
def a_directory_read_without_discovery(t):
    t.client_capabilities = {"extensions": {SKILLS: {}}}
    children(t, "drive://files/8", directory="drive://folders/1")


@keeps("directory_read_was_declared")
@keeps("directory_lists_its_direct_children")
def a_directory_with_a_new_file(t):
    children(with_notes(t), NOTES, f"{ROOT}/notes/new.md", directory=f"{ROOT}/notes")


@breaks("directory_lists_its_direct_children", says="no direct child")
def a_recursive_listing(t):
    children(with_notes(t), URI, NOTES)


@breaks("directory_lists_its_direct_children", says="inode/directory")
def a_subdirectory_without_its_type(t):
    children(with_notes(t), f"{ROOT}/notes")


@breaks("what_is_no_directory_gets_invalid_params")
def a_file_as_an_empty_directory(t):
    children(with_notes(t), directory=NOTES)


@keeps("what_is_no_directory_gets_invalid_params")
def a_file_is_no_directory(t):
    with_notes(t).request(DIRECTORY, {"uri": NOTES}).error(-32602)


@breaks("skill_request_has_its_members")
def the_directory_in_place_of_its_file(t):
    opened(t).request("skills/get", {"uri": ROOT}).error(-32602)


@breaks("skill_method_result_is_complete")
def a_listing_that_asks_for_input(t):
    listed(t, resultType="input_required", requestState="a")


@breaks("skill_result_has_its_members", says="digest")
def a_digest_without_its_prefix(t):
    listed(t, skill(resources=[file(digest="ab" * 32)]))


@breaks("skill_result_has_its_members", says="resources` is missing")
def an_entry_without_resources(t):
    listed(t, skill(resources=ABSENT))


@breaks("skill_result_has_its_members", says="ttlMs")
def a_listing_without_its_hint(t):
    listed(t, ttlMs=ABSENT)


@breaks("skill_is_the_one_asked_for")
def another_skill_of_that_name(t):
    get(opened(t), skill("skill://orchard/prune/SKILL.md"))


@breaks("unknown_skill_gets_invalid_params")
def an_unknown_skill_is_an_internal_error(t):
    opened(t).request("skills/get", {"uri": URI}).error(-32603, "Unknown skill")


@keeps("unknown_skill_gets_invalid_params", also=["described_skill_is_served"])
@breaks("described_skill_is_served")
def a_listed_skill_is_unknown(t):
    listed(t, skill()).request("skills/get", {"uri": URI}).error(-32602, "Unknown skill")


@breaks("skill_fields_follow_the_format", says="lower-case")
def a_name_in_capitals(t):
    listed(t, skill("skill://Prune/SKILL.md", {"name": "Prune"}))


@breaks("skill_fields_follow_the_format", says="1024")
def a_long_description(t):
    listed(t, skill(fields={"description": "a" * 1025}))


@breaks("skill_uri_ends_in_its_name", says="directory")
def another_name_than_the_directory(t):
    listed(t, skill(fields={"name": "trim"}))


@breaks("skill_uri_ends_in_its_name", says="does not end")
def the_directory_as_the_uri(t):
    listed(t, skill(ROOT))


@breaks("skill_prefix_is_fit_for_a_uri")
def a_space_in_the_prefix(t):
    listed(t, skill("skill://my garden/prune/SKILL.md"))


@breaks("skill_lists_each_file_once", says="leaves")
def the_main_file_is_left_out(t):
    listed(t, skill(resources=[file(NOTES)]))


@breaks("skill_lists_each_file_once", says="twice")
def a_file_is_listed_twice(t):
    listed(t, skill(resources=[file(), file()]))


@breaks("skill_lists_each_file_once", says="roses")
def a_nested_skill_is_left_out(t):
    listed(t, skill(), skill(f"{ROOT}/roses/SKILL.md", {"name": "roses"}))


@breaks("skill_files_are_in_its_directory")
def a_file_above_the_directory(t):
    listed(t, skill(resources=[file(), file(f"{ROOT}/../shared.md")]))


@breaks("skill_is_within_the_limits")
def a_skill_that_is_too_large(t):
    listed(t, skill(resources=[file(size=16 * 2**20 + 1)]))


@breaks("skill_names_differ")
def two_skills_of_one_name(t):
    listed(t, skill(), skill("skill://orchard/prune/SKILL.md"))


@breaks("skill_file_fits_its_entry", says="bytes")
def the_size_in_characters(t):
    read(listed(t, skill(resources=[file(size=len(TEXT))])))


@breaks("skill_file_fits_its_entry", says="digest")
def a_wrong_digest_is_given_again(t):
    get(read(listed(t, skill(), ttlMs=0), TEXT + "More."), skill())


@breaks("skill_file_fits_its_entry", says="may have changed")
def a_digest_that_may_be_stale(t):
    read(listed(t, skill(), ttlMs=0), TEXT + "More.")


@silent("skill_file_fits_its_entry")
def a_skill_that_changed(t):
    get(read(listed(t, skill()), TEXT + "More."), skill(resources=[file(text=TEXT + "More.")]))


@keeps("skill_file_fits_its_entry")
def a_file_as_a_blob(t):
    read(listed(t, skill()), ABSENT, blob=base64.b64encode(TEXT.encode()).decode())


@breaks("skill_file_begins_with_frontmatter")
def only_the_body_is_served(t):
    read(listed(t, skill(resources="dynamic")), "Cut.")


def with_fields(t, lines, fields):
    text = TEXT.replace("---\nCut", f"{lines}\n---\nCut")
    read(listed(t, skill(fields=fields, resources=[file(text=text)])), text)


@breaks("entry_repeats_the_frontmatter", says="license")
def a_field_is_dropped(t):
    with_fields(t, "license: MIT", {})


@keeps("entry_repeats_the_frontmatter")
def values_that_parsers_read_differently(t):
    metadata = {"beta": "no", "since": "2026-01-05T00:00:00.000Z", "version": 1.1}
    with_fields(t, "metadata: {beta: no, since: 2026-01-05, version: 1.10}", {"metadata": metadata})


@breaks("skill_resource_is_described_as_one", says="text/markdown")
def served_as_plain_text(t):
    read(listed(t, skill()), mimeType="text/plain")
