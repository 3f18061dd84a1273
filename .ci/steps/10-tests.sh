step "npm test"
npm test
step "npm start"
npm start
