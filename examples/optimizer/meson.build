project('optimizer', meson_version: '>=0.56')
optimizer = find_program('optimize.sh')

lockstep = find_program('lockstep', version: '>=0.2')
test('audit', lockstep, timeout: 600, args: [
  'audit', meson.current_source_dir() / 'shaders', '--strict',
  '--compiler', '"@0@" {in} {out}'.format(optimizer.full_path()),
  '--html', meson.current_build_dir() / 'audit.html',
])
test('rules', lockstep, timeout: 600, args: ['prove', files('peephole.rules')])
