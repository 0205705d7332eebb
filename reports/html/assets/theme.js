// Follows the system's theme until the reader picks one, and remembers the choice.
{
  const root = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');

  // A browser may deny storage, as it does in a mail client's preview.
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  let chosen = withStorage((storage) => storage.getItem('earshot-theme'));

  const apply = () => {
    root.dataset.theme = chosen ?? (system.matches ? 'dark' : 'light');
    dispatchEvent(new Event('earshot:theme'));
  };
  apply();
  system.addEventListener('change', apply);

  addEventListener('DOMContentLoaded', () => {
    const button = document.getElementById('theme');
    button.hidden = false;
    button.addEventListener('click', () => {
      chosen = root.dataset.theme === 'dark' ? 'light' : 'dark';
      withStorage((storage) => storage.setItem('earshot-theme', chosen));
      apply();
    });
  });
}
