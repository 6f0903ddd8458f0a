# Stands in for lead at a browser: from here on, each code that remit login shows is entered.
curl -fsS -o /dev/null -c cookies -d "token=$(remit token create --person lead)" "$REMIT_URL/signin/token"
unset REMIT_TOKEN
remit() {
	command remit "$@" 2>&1 | while read -r line; do
		echo "$line"
		case $line in *"enter the code "*) curl -fsS -o /dev/null -b cookies -d "code=${line##* }" "$REMIT_URL/signin/cli" ;; esac
	done
}
