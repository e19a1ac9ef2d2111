/** Calls the app's server. The build for browsers puts `in-browser/call.ts` in this file's place. */
export async function call(name, body = {}, signal = undefined) {
  const response = await fetch(`/api/${name}`, { method: "POST", body: JSON.stringify(body), signal }).catch(
    (cause) => {
      throw new Error("The app's server does not answer. Is it still running?", { cause });
    },
  );
  const result = await response.json();
  if (!response.ok) throw new Error(result.message);
  return result;
}
