version: 1
removed: [APP_COLOUR]
converted: [APP_LEVEL]
ipc: [APP_SLOT]
count: {from: 20, to: 1, of: read}
behavior_change: true
