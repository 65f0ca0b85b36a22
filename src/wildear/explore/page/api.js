const always = {};

/** From now on, the server refuses this tab if it has come to show another folder. */
export const keepTo = (identity) => (always.of = identity);
export const address = (name, query = {}) => `/api/${name}?${new URLSearchParams({ ...query, ...always })}`;

export async function request(name, query, options) {
  const response = await fetch(address(name, query), options).catch(() => {
    throw new Error("The server does not answer: start wildear explore again. What was shown as saved is safe.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "Something went wrong: the terminal says what." }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const get = async (name, query) => (await request(name, query)).json();
export const bytes = async (name, query) => (await request(name, query)).arrayBuffer();

export async function post(name, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(name, {}, options)).json();
}

/** Each call of the result gives a test of whether that call is still the latest, so a slow reply cannot undo a newer one. */
export function turns() {
  let latest = 0;
  return () => {
    const own = ++latest;
    return () => own === latest;
  };
}
