step "npm test"
npm test
step "npm start"
npm start

step "npm run demo"
PORT=4300 setsid npm run demo &
trap 'kill -- "-$!"' EXIT
page=$(curl --fail --silent --retry 60 --retry-delay 1 --retry-connrefused --noproxy '*' http://127.0.0.1:4300)
[[ $page == *Sardonyx* ]]
