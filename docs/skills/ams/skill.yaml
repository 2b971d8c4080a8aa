capabilities: [shell]
scope: user
authority: upstream
requires_approval: false
