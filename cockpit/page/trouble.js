// The notice that stands for as long as the page cannot be kept up to date.
import { describe, element, setText } from './dom.js';

const [title, age, remedy] = [element('strong'), element('p'), element('p')];
const notice = element('div', { id: 'trouble', class: 'alert danger' }, element('div', {}, title, age, remedy));

/** @param {import('./poller.js').Trouble | undefined} trouble */
export function showTrouble(trouble) {
  document.getElementById('view')?.classList.toggle('stale', trouble !== undefined);
  if (!trouble) return notice.remove();
  const [cause, next = ''] = describe(trouble.error);
  const time = trouble.lastSuccess?.toLocaleTimeString();
  setText(title, cause);
  setText(age, `${time ? `What you see is stale: it dates from ${time}. ` : ''}The page keeps trying.`);
  setText(remedy, next);
  if (!notice.isConnected) document.getElementById('notices')?.prepend(notice);
}
