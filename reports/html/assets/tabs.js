// Shows one section of a file at a time. Without scripts, and on paper, they follow one another.

const links = [...document.querySelectorAll('.masthead nav a')];

function show(chosen) {
  for (const link of links) {
    link.ariaCurrent = link === chosen ? 'true' : null;
    document.querySelector(link.hash).classList.toggle('behind', link !== chosen);
  }
  dispatchEvent(new Event('earshot:content'));
}

const named = () => links.find((link) => link.hash === location.hash);

if (links.length > 0) {
  show(named() ?? links[0]);
  addEventListener('hashchange', () => {
    if (!named() && location.hash) return;
    show(named() ?? links[0]);
    scrollTo(0, 0);
  });
}
