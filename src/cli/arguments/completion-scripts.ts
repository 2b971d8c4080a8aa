// Each script asks AMS at every Tab, so a saved script stays right after an upgrade. The script passes the words up to
// the cursor, and gets one line for each completion: the word, a tab, and its meaning.

export const scripts = {
  bash: `# In ~/.bashrc: eval "$(ams completion bash)"
_ams() {
  local line=\${COMP_LINE:0:COMP_POINT} words word meaning
  # COMP_WORDS would split --mode=keyword in three.
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  COMPREPLY=()
  while IFS=$'\\t' read -r word meaning; do
    COMPREPLY+=("\${word#*=}")
  done < <(ams completion bash -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _ams ams`,

  zsh: `#compdef ams
# In ~/.zshrc, after compinit: eval "$(ams completion zsh)"
_ams() {
  local word meaning
  local -a candidates
  while IFS=$'\\t' read -r word meaning; do
    candidates+=("$word\${meaning:+:$meaning}")
  done < <(ams completion zsh -- "\${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)
  if (( $#candidates )); then _describe ams candidates; else _files; fi
}
if [[ $funcstack[1] == _ams ]]; then _ams "$@"; else compdef _ams ams; fi`,

  fish: `# ams completion fish > ~/.config/fish/completions/ams.fish
function __ams_candidates
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -e words[1]
    set -l candidates (ams completion fish -- $words "$typed" 2>/dev/null)
    if set -q candidates[1]
        printf '%s\\n' $candidates
    else
        __fish_complete_path "$typed"
    end
end
complete -c ams -f -a '(__ams_candidates)'`,
};
