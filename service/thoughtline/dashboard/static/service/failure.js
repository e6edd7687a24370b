// The error of a request that did not succeed, whether it went to the service or to the sign-in provider.

export class Failure extends Error {
  /** `status` is 0 if no answer came. `body` is the JSON of the refusal, if it had any. */
  constructor(status, message, body = {}) {
    super(message);
    this.status = status;
    this.body = body;
  }

  /** Whether the service itself said that there is no such thing. A proxy's 404 says nothing about that. */
  get isMissing() {
    return this.status === 404 && Boolean(this.body.errors);
  }

  /** Whether the same request could succeed later. */
  get mayPass() {
    return !(this.status === 400 && this.body.errors);
  }
}

/** Gives null in place of what the service says does not exist. */
export function unlessMissing(request) {
  return request.catch((error) => (error.isMissing ? null : Promise.reject(error)));
}
