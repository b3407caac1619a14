// The key. It lasts until the last tab closes, unless the user asks to stay signed in.

const KEY = "offball.key";
const tabs = new BroadcastChannel(KEY);

function store(key, lasting = false) {
  key ? sessionStorage.setItem(KEY, key) : sessionStorage.removeItem(KEY);
  if (lasting) localStorage.setItem(KEY, key);
}

export const session = {
  /** This is called when another tab has signed this one in or out. */
  onChange() {},

  get key() {
    return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
  },

  signIn: store,

  /** Forgets the key in every tab that has it. */
  signOut() {
    tabs.postMessage({ forget: this.key });
    if (localStorage.getItem(KEY) === this.key) localStorage.removeItem(KEY);
    store(null);
  },
};

tabs.onmessage = ({ data }) => {
  if (data.wanted && session.key) tabs.postMessage({ key: session.key });
  else if (data.key && !session.key) store(data.key), session.onChange();
  else if (data.forget && data.forget === (session.key ?? data.forget)) store(null), session.onChange();
};
if (!session.key) tabs.postMessage({ wanted: true });
