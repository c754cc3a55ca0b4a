from tests.docs.pages import PAGES, ROOT, anchors, links


def test_every_relative_link_and_anchor_resolves():
    broken = []
    for page in PAGES:
        for link in (link for link in links(page) if "://" not in link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_the_readme_leads_to_every_page():
    listed = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
    assert not {page.name for page in PAGES[1:] if page not in listed}
