interface Props {
  label: string;
  value: string | undefined;
  options: readonly (readonly [value: string, label: string])[];
  onSelect(value: string): void;
}

/** The first option is the default. */
export function Select({ label, options, value = options[0]?.[0], onSelect }: Props) {
  const isKnown = options.some(([optionValue]) => optionValue === value);
  return (
    <select
      aria-label={label}
      class={value === options[0]?.[0] ? "" : "chosen"}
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
