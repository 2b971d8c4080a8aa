const dot = (a, b) => Array.from(a).reduce((total, value, index) => total + value * b[index], 0);

export const cosine = (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
