interface Props {
  label: string;
  value: string | undefined;
  options: readonly (readonly [value: string, label: string])[];
  onSelect(value: string): void;
}

/** A drop-down list whose first option is the default. A `value` that is not among the options is added to them. */
export function Select({ label, options, value = options[0]?.[0], onSelect }: Props) {
  const isKnown = options.some(([optionValue]) => optionValue === value);
  return (
    <select
      aria-label={label}
      class={value === options[0]?.[0] ? "" : "has-value"}
      value={value}
      onChange={({ currentTarget }) => onSelect(currentTarget.value)}
    >
      {options.map(([optionValue, text]) => (
        <option key={optionValue} value={optionValue}>
          {text}
        </option>
      ))}
      {!isKnown && <option value={value}>{value}</option>}
    </select>
  );
}
