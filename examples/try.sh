# Makes a scratch vault and a small repository, imports the conversations that wrote it, and goes there.
# Run it with `source`, in bash or zsh. Close that shell, or `unset KEPT_VAULT`, to return to your own memory.

examples=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)
scratch=${1:-$(mktemp -d)}
export KEPT_VAULT=$scratch/vault
git init --quiet --initial-branch=main "$scratch/billing" &&
    cd "$scratch/billing" &&
    git fast-import --quiet <"$examples/billing/commits.txt" &&
    git checkout --quiet vat &&
    kept import "$examples/history" "$examples/billing/sessions" >/dev/null &&
    echo "You are in an example project, on its branch vat. Try: kept resume"
