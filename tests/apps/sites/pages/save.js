/** The server keeps what it is sent, and that is what a job is judged by. */
export const save = (data) => fetch("/saved", { method: "POST", body: JSON.stringify(data) });
