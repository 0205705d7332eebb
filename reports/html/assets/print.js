// Lays the page out for paper: light, with every section and rule in view, and charts drawn to fit.

const root = document.documentElement;
let restore = () => {};

addEventListener('beforeprint', () => {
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
