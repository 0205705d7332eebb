// Lays the page out for paper: light, with every section and rule in view, and charts drawn to fit.

const root = document.documentElement;
let restore = () => {};

// Most of a page's charts have the same rule and notes, which paper needs only once.
function markRepeats(page) {
  const seen = new Set();
  for (const paragraph of page.querySelectorAll('.warning, .explanation p')) {
    const text = paragraph.lastChild.textContent.trim();
    paragraph.classList.toggle('repeat', seen.has(text));
    seen.add(text);
  }
}

addEventListener('beforeprint', () => {
  document.querySelectorAll('.page').forEach(markRepeats);
  const theme = root.dataset.theme;
  const folded = document.querySelectorAll('details.rule:not([open])');
  const set = (printing) => {
    root.dataset.theme = printing ? 'light' : theme;
    root.classList.toggle('paper', printing);
    folded.forEach((details) => (details.open = printing));
    dispatchEvent(new Event('earshot:theme'));
  };
  set(true);
  restore = () => set(false);
});

addEventListener('afterprint', () => restore());
