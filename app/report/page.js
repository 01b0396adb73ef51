const search = document.querySelector('input');
const buttons = [...document.querySelectorAll('nav button')];
const cases = [...document.querySelectorAll('details')];
let verdict = '';

function filter() {
  const words = search.value.toLowerCase();
  for (const entry of cases) {
    const matches = entry.firstElementChild.textContent.toLowerCase().includes(words);
    entry.hidden = !matches || (verdict !== '' && entry.dataset.verdict !== verdict);
  }
  for (const button of buttons) button.setAttribute('aria-pressed', button.value === verdict);
}

function showMarks(entry) {
  for (const code of entry.querySelectorAll('pre')) {
    const mark = code.querySelector('mark');
    if (mark) code.scrollTop = mark.offsetTop - code.clientHeight / 2;
  }
}

for (const button of buttons) button.onclick = () => { verdict = button.value; filter(); };
for (const entry of cases) entry.ontoggle = () => showMarks(entry);
search.oninput = filter;
filter();
